name: component
description: Gates the roles that a component makes inside itself.
runtime: nodejs
