"""The operator's configuration file: the options of `serve`, and the streams that it declares."""

from longwatch.server._config.file import Configuration, Option
