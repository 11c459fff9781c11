// What a reader would find wrong with a page's layout, once everything on it is unfolded.
// On a screen, a table of data may scroll sideways within its own box; on paper nothing can.
function layoutFaults(document) {
  const view = document.defaultView, root = document.documentElement, faults = [];
  document.querySelectorAll("details").forEach(each => each.open = true);
  if (root.scrollWidth > root.clientWidth) faults.push(`the page is ${root.scrollWidth} wide`);

  const frames = new Map();
  const frameOf = element => {
    if (!frames.has(element)) {
      const scrolls = view.getComputedStyle(element).overflowX === "auto";
      frames.set(element, {box: element.getBoundingClientRect(), scrolls});
    }
    return frames.get(element);
  };
  const words = [], range = document.createRange();
  const walker = document.createTreeWalker(document.body, view.NodeFilter.SHOW_TEXT);
  for (let node; node = walker.nextNode();) {
    const text = node.data.trim();
    if (!text) continue;
    const {box: frame, scrolls} = frameOf(node.parentElement.closest(".scroll, .card, .model, header, body"));
    range.selectNodeContents(node);
    for (const box of range.getClientRects()) {
      if (box.width < 1) continue;
      // A line may end in a space that hangs over the edge.
      if (!scrolls && (box.left < frame.left - 1 || box.right > frame.right + 6)) faults.push(`cut: ${text}`);
      const slack = box.height / 4, right = Math.min(box.right, frame.right);
      words.push({node, text, left: box.left, right, top: box.top + slack, bottom: box.bottom - slack});
    }
  }
  words.sort((a, b) => a.top - b.top);
  words.forEach((word, at) => {
    for (let other; (other = words[++at]) && other.top < word.bottom;) {
      const shared = Math.min(word.right, other.right) - Math.max(word.left, other.left);
      if (other.node !== word.node && shared > 1.5) faults.push(`overlap: ${word.text} | ${other.text}`);
    }
  });

  for (const name of document.querySelectorAll(".gates td:nth-child(2), .models td:nth-child(2), .label")) {
    const box = name.getBoundingClientRect();
    if (box.width < 70 && box.height > 80) faults.push(`squeezed: ${name.textContent}`);
  }
  for (const chart of document.querySelectorAll(".track > svg, .canvas")) {
    const box = chart.getBoundingClientRect();
    if (box.width < 60 || box.height < 15 || box.height > 300) faults.push(`a chart of ${box.width} by ${box.height}`);
  }
  return [...new Set(faults)].slice(0, 8);
}
