"""Runs many doors from one office, over NATS JetStream.

`office.Site` and `joining` are the public interface, and `link.run_link` is the process that
talks to the server. `nats` is imported only when a connection is made.
"""

DEFAULT_LISTEN = "0.0.0.0:4280"
INVITATION_MINUTES = 15
