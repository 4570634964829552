"""What the pages, the API and the command line show: plain dictionaries, ready for JSON, typed in `shapes`."""
