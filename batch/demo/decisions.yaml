# What the team has looked at and need not act on. Each page of an advisory offers an entry to paste here.
