"""What fleetproof runs on the host, with its network: reading manifests, and pip. It runs none of a project's code."""
