"""The sockets between processes, and what passes over them."""
