usage:
  mandatory-flags:
    desc: Install the package first, from environment.yml or with pip. See config/README.md.
  software-stack-deployment:
    conda: true
  report: true
