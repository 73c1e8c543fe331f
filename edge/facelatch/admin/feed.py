from facelatch.door.feed import following, status_of

__all__ = ["following", "status_of"]
