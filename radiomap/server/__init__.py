"""The HTTP API, the FIND3 protocol and the web page. Needs the `server` extra."""
