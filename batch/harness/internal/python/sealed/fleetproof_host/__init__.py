"""What fleetproof runs on the host, with its network: pip. It runs none of a project's code."""
