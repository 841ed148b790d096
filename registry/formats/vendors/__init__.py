"""The op definitions of Qualcomm and Huawei, read and written."""
