"""Which sizes a model's inputs may have.

search   whether some choice of sizes meets a set of conditions, and which values of one size do
legal    those questions, asked of an inference
words    a size's rule, and its values, in plain words
illegal  one error for sizes that the user set and the model does not take
survey   all that `opsheet sizes` reports
"""
