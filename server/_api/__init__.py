"""The HTTP routes, one file a subject, and who may reach them."""

from longwatch.server._api.access import LOGIN, Token
from longwatch.server._api.app import create_api, guarded
from longwatch.server._api.json_body import JsonBody
from longwatch.server._api.tls import certificate_files
