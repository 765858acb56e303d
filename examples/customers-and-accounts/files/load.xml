<?xml version="1.0"?>
<manifest>
  <processType>Customers</processType>
  <totalRecordCount>5</totalRecordCount>
  <files>
    <file><name>accounts.csv</name><size>165</size><recordCount>3</recordCount><processType>Accounts</processType></file>
    <file><name>customers.csv</name><size>117</size><recordCount>2</recordCount></file>
  </files>
</manifest>
