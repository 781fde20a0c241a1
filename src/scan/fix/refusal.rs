//! Why `--fix` leaves a finding alone, or writes no gate. A refusal is better than a doubtful edit.

use crate::scan::source::Place;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub cause: Cause,
    /// What the cause's sentence calls "this".
    pub place: Place,
}

macro_rules! causes {
    ($($reason:literal { $($cause:ident: $message:literal,)+ })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Cause { $($($cause,)+)+ }

        impl Cause {
            /// Its name in JSON, which it shares with the causes of its kind.
            pub fn reason(self) -> &'static str {
                match self { $($(Self::$cause)|+ => $reason,)+ }
            }

            /// What is wrong, and what to do.
            pub fn message(self) -> &'static str {
                match self { $($(Self::$cause => $message,)+)+ }
            }
        }
    };
}

causes! {
    "gates-never" {
        GatesNever: "`--gates never` was given, so this role gets no gate.",
    }
    "no-caller" {
        NoCaller: "This role is used from a module that has no provider block, backend, lock file or \
            caller in sight, so nobody may configure iamready. Run this on a folder that holds the \
            callers. If you will tell them, or it is a root, use `--gates always`.",
    }
    "tests" {
        Tests: "This test suite mocks or configures the AWS provider, and is not ready for a gate. \
            Add what the manual's \"terraform test\" shows, and run this again.",
    }
    "old-engine" {
        OldEngine: "This rules out Terraform 1.0, which iamready needs. Upgrade, and run this again.",
    }
    "terragrunt" {
        UnknownSource: "This unit's source is not known without a run, so it may deploy the module \
            with other provider settings. Give it a plain `source`, or write the gate by hand.",
        UnknownFiles: "Terragrunt may write the AWS provider's settings from here, in a form that is \
            not known without a run. Generate a `provider \"iamready\"` block with the same settings, \
            and write the gate by hand.",
        SharedGenerate: "A `generate` block for iamready beside this one would clash in another unit \
            that includes it. Configure iamready in each unit, and run this again.",
    }
    "cycle" {
        Cycle: "Making this wait would make a cycle, as a policy of its role depends on it. Take \
            that dependency out of the policy.",
    }
    "unread-module" {
        UnreadModule: "Making this wait could make a cycle through a module that was not read. Run \
            `terraform get`, and run this again.",
    }
    "policy-loss" {
        PolicyLoss: "This policy would inherit `create_before_destroy`, and an ordinary edit could \
            then strip it from the role. Make it with `for_each`, from no deferred data source, and \
            run this again.",
    }
    "deferred-data" {
        DeferredData: "The next plan would put off this data source until the wait is over, and \
            could change what uses it. Take away its condition, or the `depends_on` that makes it \
            wait for a whole module, and run this again.",
        DataConsumer: "A plan would put off this data source whenever the gate waits, and could \
            change what uses it. Give it the gate's `role_arn` through a local.",
    }
    "literal-secret" {
        LiteralSecret: "This setting holds a literal secret, which is never copied. Write a \
            `provider \"iamready\"` block with the same settings, and run this again.",
    }
    "unclear-provider" {
        UnsupportedSetting: "iamready has nothing like this setting, which may change who calls AWS, \
            or where. Write a `provider \"iamready\"` block that reaches the same account, and run \
            this again.",
        OtherProvider: "This comes from another provider than `aws`, whose settings cannot be copied. \
            Write the gate with a provider for the role's account.",
        OtherAccount: "This consumer's provider has other credentials than its role's. Write the gate \
            with a provider for the role's account, and the consumer's region in `regions`.",
        OtherSettings: "This gives iamready other settings than the AWS provider has. Make them the \
            same, and run this again.",
        UnconfiguredAlias: "Nothing in sight configures the alias that this uses. Run this on a \
            folder that holds the module's callers.",
        OtherSource: "This module takes iamready from another source than the others do. Use one \
            source, or name it with `--provider-source`.",
        UnknownRegion: "This consumer's region cannot be named beside its role. Write the gate with \
            that region in `regions`.",
        OneEndpoint: "This consumer has a region of its own, and the configured STS endpoint serves \
            only the provider's. Write the gate with a provider for that region.",
    }
    "unclear-policies" {
        UnclearInstances: "It is not plain which instances of this policy go with which of the role. \
            List them in a gate by hand.",
        MayBeNull: "This is null while it is not `enabled`, and its role may still exist. List it in \
            a gate by hand.",
        HiddenPolicy: "This installed module makes a policy of the role, and a gate cannot list it. \
            Put what you give the module in the gate's `triggers`.",
        Unlistable: "No entry that this gate lacks can be written safely. Add the policy to its \
            `policies` by hand.",
    }
    "unclear-path" {
        NoInput: "No argument of this installed module reaches the consumer without also reaching a \
            policy. Ask the module's owner for one.",
        NoDependsOn: "This kind of block takes no `depends_on`. Give it the role through a gate's \
            `role_arn`.",
    }
    "installed" {
        Installed: "The edit belongs inside this installed module. Gate its role from outside, as \
            the manual's \"Roles that a module makes\" shows.",
        NoArn: "No output of this installed module is certain to hold the role's ARN. Write a gate \
            with the `count` that the role needs.",
    }
    "outside-folder" {
        OutsideFolder: "The edit belongs in this file, which is outside the scanned folder. Run this \
            on a folder that holds the file and all that use it.",
    }
    "broken-caller" {
        BrokenCaller: "This module has an error and calls the one to edit, so the edit cannot be \
            checked there. Fix the error, and run this again.",
    }
    "uneditable-file" {
        Json: "The edit belongs in this file, which is JSON. Make it by hand.",
        Generated: "The edit belongs in this file, which is generated. Make it in the file's source.",
        Overridden: "The edit belongs in this block, which an override file changes. Make it by hand.",
        ReadOnly: "The edit belongs in this file, which is read-only.",
        NotUtf8: "The edit belongs in this file, which is not UTF-8. Save it as UTF-8, and run this \
            again.",
        Linked: "The edit belongs in this file, which a link shares with another module. Make it by \
            hand.",
        Twins: "This file has both a `.tf` and a `.tofu` form, so an edit that suits one engine may \
            break the other. Make it by hand.",
        TofuOnly: "This is in a `.tofu` file, which Terraform does not read, and the edit would make \
            the module's `.tf` files need it. Move it to a `.tf` file, and run this again.",
    }
    "unproven" {
        Unproven: "A scan of the edited code still had a finding here, or had a new one. Make the \
            edit by hand.",
    }
}

impl Cause {
    pub fn at(self, place: Place) -> Refusal {
        Refusal { cause: self, place }
    }
}
