"""Save the predictions for four studies of scikit-learn's handwritten digits."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

Images = NDArray[np.float64]
FOLDER = Path(__file__).parent / "predictions"
FULL_INK = 16

digits = load_digits()
training, validation = train_test_split(np.arange(len(digits.target)), test_size=600, random_state=0)
clean = digits.images[validation]
random = np.random.RandomState(0)


def fitted(model: BaseEstimator, rows: NDArray[np.int64] = training) -> BaseEstimator:
    return model.fit(digits.data[rows], digits.target[rows])


def save(name: str, model: BaseEstimator, images: Images, rows: NDArray[np.int64] = validation) -> None:
    predicted = model.predict(images.reshape(len(rows), -1))
    saved = pl.DataFrame({"id": rows, "y_true": digits.target[rows], "y_pred": predicted})
    saved.sort("id").write_csv(FOLDER / f"{name}.csv")


def speckled(images: Images, share: float) -> Images:
    return np.where(random.random(images.shape) < share, FULL_INK, images)


FOLDER.mkdir(exist_ok=True)
svm = fitted(SVC(gamma=0.001))
save("svm", svm, clean)

# Model comparison
save("neighbours", fitted(KNeighborsClassifier(3, algorithm="kd_tree")), clean)
save("bayes", fitted(GaussianNB()), clean)

# Learning curves: a kernel so narrow that it learns by heart, and a tree too shallow for ten digits.
for size in (100, 300, 1000):
    learners = {"narrow": SVC(gamma=0.005), "shallow": DecisionTreeClassifier(max_depth=3, random_state=0)}
    for name, learner in learners.items():
        rows = training[:size]
        model = fitted(learner, rows)
        save(f"{name}-{size}-training", model, digits.images[rows], rows)
        save(f"{name}-{size}", model, clean)

# Robustness
save("faint", svm, 0.7 * clean)
save("speckled", svm, speckled(clean, 0.05))
save("shifted", svm, np.roll(clean, 1, axis=2))

# Ceiling analysis: a reader of scans that are off centre and faded centres them, restores the ink and classifies.
offsets = random.randint(0, 5, len(clean))
fading = random.uniform(0.5, 1, (len(clean), 1, 1))
scans = fading * np.stack(
    [np.pad(image, [(0, 0), (left, 4 - left)]) for image, left in zip(clean, offsets, strict=True)]
)


def cropped(lefts: NDArray[np.int64]) -> Images:
    return np.stack([scan[:, left : left + 8] for scan, left in zip(scans, lefts, strict=True)])


def restored(images: Images) -> Images:
    return np.asarray(FULL_INK * images / images.max(axis=(1, 2), keepdims=True))


first_ink = (scans.sum(axis=1) > 0).argmax(axis=1)
save("pipeline", svm, restored(cropped((first_ink - 1).clip(0, 4))))
save("perfect-centring", svm, restored(cropped(offsets)))
save("perfect-ink", svm, clean)
pl.read_csv(FOLDER / "svm.csv").with_columns(y_pred="y_true").write_csv(FOLDER / "perfect-classifier.csv")
