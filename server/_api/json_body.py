"""JSON bodies, read strictly, with a one-line error."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from longwatch.engine import InputError


class JsonBody(BaseModel):
    model_config = ConfigDict(strict=True)

    @classmethod
    def parse(cls, body: bytes) -> Self:
        try:
            return cls.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            raise InputError(first_mistake(error)) from error


def first_mistake(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))[:200] or 'body'}: {first['msg']}"
