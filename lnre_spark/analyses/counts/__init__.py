"""Word lists and spectra by period, source or any column."""
