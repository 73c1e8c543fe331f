from facelatch.admin.state import Actor
from facelatch.admin.state import Shared as Here

__all__ = ["Actor", "Here"]
