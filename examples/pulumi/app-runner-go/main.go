// An App Runner service that waits for its ECR access role.
package main

import (
	"github.com/pulumi/pulumi-aws/sdk/v7/go/aws/apprunner"
	"github.com/pulumi/pulumi-aws/sdk/v7/go/aws/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"local.invalid/iamready/terraform-provider-iamready/sdk/go/iamready"
)

const trust = `{
  "Version": "2012-10-17",
  "Statement": [{
    "Effect": "Allow",
    "Action": "sts:AssumeRole",
    "Principal": {"Service": "build.apprunner.amazonaws.com"}
  }]
}`

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		role, err := iam.NewRole(ctx, "access", &iam.RoleArgs{AssumeRolePolicy: pulumi.String(trust)})
		if err != nil {
			return err
		}
		ecr, err := iam.NewRolePolicyAttachment(ctx, "ecr", &iam.RolePolicyAttachmentArgs{
			Role:      role.Name,
			PolicyArn: pulumi.String("arn:aws:iam::aws:policy/service-role/AWSAppRunnerServicePolicyForECRAccess"),
		})
		if err != nil {
			return err
		}
		ready, err := iamready.NewReadyRole(ctx, "access", &iamready.ReadyRoleArgs{
			Role:     role,
			Policies: pulumi.Array{ecr},
		})
		if err != nil {
			return err
		}
		_, err = apprunner.NewService(ctx, "web", &apprunner.ServiceArgs{
			ServiceName: pulumi.String("web-app"),
			SourceConfiguration: &apprunner.ServiceSourceConfigurationArgs{
				AuthenticationConfiguration: &apprunner.ServiceSourceConfigurationAuthenticationConfigurationArgs{
					AccessRoleArn: ready.RoleArn,
				},
				ImageRepository: &apprunner.ServiceSourceConfigurationImageRepositoryArgs{
					ImageIdentifier:     pulumi.String(config.Require(ctx, "image")),
					ImageRepositoryType: pulumi.String("ECR"),
				},
			},
		})
		return err
	})
}
