"""What stays when memory is over budget, one file a policy."""
