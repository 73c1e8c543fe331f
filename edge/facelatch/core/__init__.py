"""All that decides to unlock. It imports only the standard library, and waits for nothing."""
