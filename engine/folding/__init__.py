"""`opsheet fold`: a model without the shape arithmetic that inference has already done."""
