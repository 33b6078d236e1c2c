"""What stays when memory is over budget, one file a policy."""

from longwatch.engine._policies.lookup import find_policy
