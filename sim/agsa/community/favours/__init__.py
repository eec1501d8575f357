"""OurGrid's network of favours: peers donate idle machines to those to whom they owe most."""

POLICIES = "agsa.community.favours.policies"  # the package of the built-in ones
