"""What fleetproof runs inside the sandbox. It needs Python 3.10, and pytest only to run tests."""
