"""Puts the pages, the JSON API and the guard together."""

import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

from fastapi import APIRouter, Depends, FastAPI
from starlette.formparsers import MultiPartParser
from starlette.staticfiles import StaticFiles

from facelatch.admin import pages, problems, routes
from facelatch.admin.guard import PHOTOS_LIMIT, Guard
from facelatch.admin.rendering import compile_templates
from facelatch.admin.routes.forms import refuse_unknown_input
from facelatch.admin.state import SharedState
from facelatch.door.feed import following
from facelatch.home import Home

# Uploaded photos stay in memory. Spooled, they would lie unencrypted on the SD card.
MultiPartParser.spool_max_size = PHOTOS_LIMIT


def create_app(home: Home) -> FastAPI:
    shared = SharedState(home)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with shared.api, following(home, shared.hear):
            yield

    app = FastAPI(
        title="facelatch",
        version=version("facelatch"),
        description="Send a token from the Settings page as `Authorization: Bearer TOKEN`.",
        openapi_url="/api/openapi.json",
        # These two pages would load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        responses={"default": {"model": problems.Problem, "description": "Why it was not done"}},
    )
    app.state.shared = shared
    for router in routers(routes):
        app.include_router(router, prefix="/api", dependencies=[Depends(refuse_unknown_input)])
    for router in routers(pages):
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    problems.explain_errors(app)
    app.add_middleware(Guard, accounts=shared.accounts)
    _describe_tokens(app)
    compile_templates()
    app.openapi()  # Every request to the API consults it, and the first should not be slow.
    return app


def routers(package: ModuleType) -> list[APIRouter]:
    """The `router` of each module in a package that has one."""
    names = (found.name for found in pkgutil.iter_modules(package.__path__))
    modules = (import_module(f"{package.__name__}.{name}") for name in names)
    return [module.router for module in modules if hasattr(module, "router")]


def _describe_tokens(app: FastAPI) -> None:
    """The guard stands outside the routes, so FastAPI does not know of it."""
    describe = app.openapi

    def description() -> dict[str, object]:
        found = describe()
        found["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return found | {"security": [{"token": []}]}

    app.openapi = description  # type: ignore[method-assign]
