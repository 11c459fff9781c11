# Copy to .gitlab-ci.yml. Start the first pipeline by hand, with the input first-run set to true.
spec:
  inputs:
    first-run:
      description: There is no baseline or release log yet
      type: boolean
      default: false
---
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  GIT_DEPTH: "0"

default:
  image: python:3.13
  before_script:
    - pip install -r requirements.txt
    - git fetch origin '+refs/heads/*:refs/remotes/origin/*'
    - ./baseline.sh restore

gate:
  stage: test
  script:
    - python train.py
    - python predict.py
    - |
      options=()
      if [ "$[[ inputs.first-run ]]" = true ]; then options+=(--modelgate-no-baseline); fi
      # A merge request must meet its base's gates too. Only a merged results pipeline has the first variable.
      base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}"
      if [ -n "$base" ]; then options+=("--modelgate-base=$base"); fi
      if [[ ",${CI_MERGE_REQUEST_LABELS:-}," == *,modelgate-allow-loosening,* ]]; then options+=(--modelgate-allow-loosening); fi
    - pytest -m modelgate "${options[@]}" --modelgate-json=record.json --modelgate-html=report.html --junitxml=junit.xml -o junit_family=xunit1
    # pytest exits with 0 after a partial run, and this does not.
    - modelgate verify record.json
  artifacts:
    when: always
    paths: [build, record.json, report.html]
    reports:
      junit: junit.xml

deploy:
  stage: deploy
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: production
  resource_group: production
  script:
    - modelgate verify record.json
    - modelgate promote record.json
    - ./deploy.sh
    # The project must allow its job token to push.
    - ./baseline.sh publish
