<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE shop [<!ENTITY town "Ulm">]>
<!-- stock -->
<shop xmlns:x="urn:extra" name="Corner &amp; Co" open="true">
  <?sort by-name?>
  <item id="1" price="3.5" x:kind='dry'>rice &lt;long&gt; &#233;</item>
  <item id="2" price="0.5">salt<note>fine</note> from &town;</item>
  <item id="3" price="12"><![CDATA[oil & <vinegar>]]></item>
  <x:shelf><box/><box size="2"/><box size="30">é€</box></x:shelf>
</shop>
