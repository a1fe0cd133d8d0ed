rules:
  unpinned-uses:
    config:
      # GitHub's and AWS's own actions follow their major version. Any other needs a commit hash.
      policies:
        actions/*: ref-pin
        aws-actions/*: ref-pin
        "*": hash-pin
