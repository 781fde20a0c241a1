name: gate
description: Waits for a role that another stack or tool has just made.
runtime: python
