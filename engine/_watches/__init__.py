"""Conditions that are checked on each new frame."""

from longwatch.engine._watches.watches import Sight, Watches
