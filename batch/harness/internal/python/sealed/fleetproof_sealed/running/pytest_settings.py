"""What holds for every run of pytest."""

MEMORY = 1 << 30  # for each fork
# The project's own options may ask for plugins, files and processes that only its CI has.
OPTIONS = ["-o", "addopts=", "-p", "no:cacheprovider", "-p", "no:randomly", "--rootdir=.", "--continue-on-collection-errors", "--color=no"]
