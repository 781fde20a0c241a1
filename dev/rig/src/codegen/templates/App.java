import com.pulumi.Pulumi;
import {{java_package}}.iamready.ReadyRole;
import {{java_package}}.iamready.ReadyRoleArgs;
import java.util.Map;

public class App {
    public static void main(String[] args) {
        Pulumi.run(context -> {
            var config = context.config();
            var role = Map.of(
                "arn", config.require("roleArn"),
                "uniqueId", config.require("roleUniqueId"));
            var ready = new ReadyRole("ready", ReadyRoleArgs.builder()
                .role(role)
                .trustedServices("ecs-tasks.amazonaws.com")
                .build());

            // Give consumers this ARN, so that they depend on the gate.
            context.export("readyRoleArn", ready.roleArn());
        });
    }
}
