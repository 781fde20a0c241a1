// Runs a gate with an explicit provider through the Automation API, which needs no language host.
// Its arguments are the role, its id, a role to check it as, and the endpoint.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"local.invalid/iamready/terraform-provider-iamready/sdk/go/iamready"
)

func main() {
	ctx := context.Background()
	stack, err := auto.UpsertStackInlineSource(ctx, "test", "stack", program, auto.WorkDir("."))
	if err != nil {
		log.Fatal(err)
	}
	result, err := stack.Up(ctx)
	if err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(result.Outputs); err != nil {
		log.Fatal(err)
	}
}

func program(ctx *pulumi.Context) error {
	role, id, checker, endpoint := os.Args[1], os.Args[2], os.Args[3], pulumi.String(os.Args[4])
	provider, err := iamready.NewProvider(ctx, "checker", &iamready.ProviderArgs{
		AssumeRoles: iamready.AssumeRoleArray{iamready.AssumeRoleArgs{
			RoleArn:     pulumi.String(checker),
			SessionName: pulumi.String("from-go"),
		}},
		Endpoints:            iamready.EndpointsArray{iamready.EndpointsArgs{Sts: endpoint, Iam: endpoint}},
		UseDualstackEndpoint: pulumi.Bool(false),
	})
	if err != nil {
		return err
	}
	ready, err := iamready.NewRoleReadiness(ctx, "ready", &iamready.RoleReadinessArgs{
		RoleArn:      pulumi.String(role),
		RoleUniqueId: pulumi.String(id),
		ExternalId:   pulumi.String("open-sesame"),
		MinEvidence:  iamready.EvidenceAssumed,
		Settle:       pulumi.String("0s"),
	}, pulumi.Provider(provider))
	if err != nil {
		return err
	}
	ctx.Export("readyRoleArn", ready.RoleArn)
	ctx.Export("evidence", ready.Evidence)
	ctx.Export("externalId", ready.ExternalId)
	return nil
}
