"""`python -m firesteel` is the `firesteel` command."""

import sys

from firesteel.cli import main

sys.exit(main())
