"""The page's scripts and sample. Like all of /page, this is no part of the public API."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from starlette.responses import FileResponse

FOLDER = Path(__file__).parent / "static"
TYPES = {".js": "text/javascript", ".svg": "image/svg+xml", ".webm": "video/webm"}


def file_routes() -> APIRouter:
    router = APIRouter(prefix="/page")
    files = {path.name: path for path in FOLDER.rglob("*") if path.suffix in TYPES}

    @router.get("/files/{name}")
    async def file(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        headers = {"Cache-Control": "no-cache"}
        return FileResponse(files[name], media_type=TYPES[files[name].suffix], headers=headers)

    return router
