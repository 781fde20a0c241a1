//! AWS's partitions: which regions they hold and where their IAM lives.

/// A group of regions with its own IAM and its own domain names.
#[derive(Debug, PartialEq, Eq)]
pub struct Partition {
    pub name: &'static str,
    region_prefix: &'static str,
    /// IAM's requests must be signed for this region, whatever the endpoint.
    pub iam_region: &'static str,
    pub domain: &'static str,
    pub dualstack_domain: &'static str,
}

const fn row(fields: [&'static str; 5]) -> Partition {
    let [name, region_prefix, iam_region, domain, dualstack_domain] = fields;
    Partition { name, region_prefix, iam_region, domain, dualstack_domain }
}

static COMMERCIAL: Partition = row(["aws", "", "us-east-1", "amazonaws.com", "api.aws"]);

#[rustfmt::skip]
static OTHERS: [Partition; 7] = [
    row(["aws-cn",     "cn-",      "cn-north-1",      "amazonaws.com.cn", "api.amazonwebservices.com.cn"]),
    row(["aws-us-gov", "us-gov-",  "us-gov-west-1",   "amazonaws.com",    "api.aws"]),
    row(["aws-eusc",   "eusc-",    "eusc-de-east-1",  "amazonaws.eu",     "api.amazonwebservices.eu"]),
    row(["aws-iso",    "us-iso-",  "us-iso-east-1",   "c2s.ic.gov",       "api.aws.ic.gov"]),
    row(["aws-iso-b",  "us-isob-", "us-isob-east-1",  "sc2s.sgov.gov",    "api.aws.scloud"]),
    row(["aws-iso-e",  "eu-isoe-", "eu-isoe-west-1",  "cloud.adc-e.uk",   "api.cloud-aws.adc-e.uk"]),
    row(["aws-iso-f",  "us-isof-", "us-isof-south-1", "csp.hci.ic.gov",   "api.aws.hci.ic.gov"]),
];

/// Besides IAM.
#[rustfmt::skip]
const GLOBAL_SERVICES: [&str; 22] = [
    "account", "billingconductor", "budgets", "ce", "cloudfront", "cost-optimization-hub", "cur",
    "ecr-public", "globalaccelerator", "health", "importexport", "networkmanager",
    "notifications-contacts", "organizations", "route53", "route53-recovery-control-config",
    "route53domains", "savingsplans", "shield", "support", "tax", "waf",
];

impl Partition {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        OTHERS.iter().chain([&COMMERCIAL])
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|partition| partition.name == name)
    }

    /// Where requests to a global service go, wherever they come from. `service` is an action's
    /// prefix. This follows the endpoint data of AWS's SDKs.
    pub fn global_region(&self, service: &str) -> Option<&'static str> {
        let service = service.to_ascii_lowercase();
        match (self.name, service.as_str()) {
            (_, "iam") => Some(self.iam_region),
            (_, service) if !GLOBAL_SERVICES.contains(&service) => None,
            ("aws", "globalaccelerator" | "networkmanager" | "route53-recovery-control-config") => {
                Some("us-west-2")
            }
            ("aws-cn", "support") => Some(self.iam_region),
            ("aws-cn", _) => Some("cn-northwest-1"),
            _ => Some(self.iam_region),
        }
    }

    /// A region that no other partition claims is commercial, as in AWS's own SDKs.
    pub fn of_region(region: &str) -> &'static Self {
        let claims = |partition: &&Self| region.starts_with(partition.region_prefix);
        OTHERS.iter().find(claims).unwrap_or(&COMMERCIAL)
    }
}

/// Whether `text` has a region's shape. It becomes part of a host name, so nothing else may.
pub fn is_region(text: &str) -> bool {
    let made_of =
        |part: &str, class: fn(&u8) -> bool| !part.is_empty() && part.bytes().all(|b| class(&b));
    let Some((words, number)) = text.rsplit_once('-') else {
        return false;
    };
    text.len() <= 32
        && made_of(number, u8::is_ascii_digit)
        && words.contains('-')
        && words.split('-').all(|word| made_of(word, u8::is_ascii_lowercase))
}
