# OpenVINO
