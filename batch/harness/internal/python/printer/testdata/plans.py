"""Prints the behaviours of shop.py in the working folder. The reader parses it, and runs none of it."""

import json
from pathlib import Path

from fleetproof_sealed.reading import modules
from fleetproof_sealed.reading.behaviours import Planner
from fleetproof_sealed.reading.effects import Graph

module = modules.parse("shop", "shop.py", Path.cwd())
planner = Planner(Graph(modules.Project([module])), [])
print(json.dumps([planner.describe(each) for each in module.definitions if planner.is_behaviour(each)]))
