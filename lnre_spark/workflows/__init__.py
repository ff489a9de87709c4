"""One module per job: it runs the job, returns its result and saves its report."""
