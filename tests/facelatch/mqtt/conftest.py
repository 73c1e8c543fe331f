"""The bridge is tested beside the pages, with the same door and broker."""

from tests.facelatch.admin.conftest import *  # noqa: F403
