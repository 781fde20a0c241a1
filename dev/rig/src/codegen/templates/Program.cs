using System.Collections.Generic;
using Pulumi;
using Iamready = {{dotnet_namespace}}.Iamready;

return await Deployment.RunAsync(() =>
{
    var config = new Pulumi.Config();
    var ready = new Iamready.ReadyRole("ready", new()
    {
        RoleArn = config.Require("roleArn"),
        RoleUniqueId = config.Require("roleUniqueId"),
        TrustedServices = { "ecs-tasks.amazonaws.com" },
    });

    // Give consumers this ARN, so that they depend on the gate.
    return new Dictionary<string, object?> { ["readyRoleArn"] = ready.RoleArn };
});
