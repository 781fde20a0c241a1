// Runs a role and its gate, with the default AWS provider or with one for the profile `scoped`.
// Its argument is the stack's configuration, as JSON. The AWS resources are declared by hand, as
// their SDK takes minutes to compile.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"local.invalid/iamready/terraform-provider-iamready/sdk/go/iamready"
)

const (
	trust  = `{"Statement": {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}}`
	policy = `{"Statement": {"Effect": "Allow", "Action": "ecr:*", "Resource": "*"}}`
)

type named struct {
	pulumi.CustomResourceState
	Name pulumi.StringOutput `pulumi:"name"`
}

func main() {
	var settings map[string]string
	if err := json.Unmarshal([]byte(os.Args[1]), &settings); err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	stack, err := auto.UpsertStackInlineSource(ctx, "test", "stack", program, auto.WorkDir("."))
	if err != nil {
		log.Fatal(err)
	}
	for key, value := range settings {
		if err := stack.SetConfig(ctx, key, auto.ConfigValue{Value: value}); err != nil {
			log.Fatal(err)
		}
	}
	if _, err := stack.Up(ctx, optup.ProgressStreams(os.Stdout)); err != nil {
		log.Fatal(err)
	}
}

func program(ctx *pulumi.Context) error {
	var own, scope []pulumi.ResourceOption
	profile := config.Get(ctx, "scoped")
	if profile != "" {
		var provider pulumi.ProviderResourceState
		settings := pulumi.Map{"profile": pulumi.String(profile), "region": pulumi.String("ap-south-1")}
		if err := ctx.RegisterResource("pulumi:providers:aws", "scoped", settings, &provider); err != nil {
			return err
		}
		own, scope = append(own, pulumi.Provider(&provider)), append(scope, pulumi.Providers(&provider))
	}
	var role, pull named
	inputs := pulumi.Map{"name": pulumi.String("app" + profile), "assumeRolePolicy": pulumi.String(trust)}
	if err := ctx.RegisterResource("aws:iam/role:Role", "role", inputs, &role, own...); err != nil {
		return err
	}
	inputs = pulumi.Map{"role": role.Name, "name": pulumi.String("pull"), "policy": pulumi.String(policy)}
	if err := ctx.RegisterResource("aws:iam/rolePolicy:RolePolicy", "pull", inputs, &pull, own...); err != nil {
		return err
	}
	_, err := iamready.NewReadyRole(ctx, "ready", &iamready.ReadyRoleArgs{
		Role:     pulumi.NewResourceInput(&role),
		Policies: pulumi.Array{pulumi.NewResourceInput(&pull)},
		Settle:   pulumi.String("0s"),
	}, scope...)
	return err
}
