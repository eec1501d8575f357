"""OurGrid's network of favours: peers donate idle machines to those to whom they owe most."""
