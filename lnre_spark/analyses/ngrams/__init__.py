"""What cutoffs cost in coverage and perplexity."""
