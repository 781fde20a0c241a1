name: ecs
description: An ECS service whose first task starts after its roles are ready.
runtime: nodejs
