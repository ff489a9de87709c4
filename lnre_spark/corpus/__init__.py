"""Reading, checking and counting a corpus on Spark."""
