"""One module per command. Each imports only the standard library until it runs, so that --help is instant."""
