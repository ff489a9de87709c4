import sys

from lnre_spark.cli.main import main

sys.exit(main())
