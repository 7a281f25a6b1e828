<#macro money cents><span class="money">${(cents / 100)?string(",##0.00")}</span></#macro>
<#macro section heading><section><h2>${heading?capitalize}</h2><#nested></section></#macro>
<h1>${title}</h1>
<#list orders?sort_by("weight") as order>
  <@section heading=order.customer.name>
    <p class="${order.status?lower_case}">${order.note?has_content?then(order.note?truncate(40), "No note")}</p>
    <#if order.customer.member && order.weight gt 20><p>Free delivery to ${order.customer.city}</p></#if>
    <table>
      <#list order.lines as line>
        <tr class="${line?item_parity}"><td>${line.product}<td>${line.count}<td><@money line.count * line.cents/>
      </#list>
    </table>
    <p>${order.lines?filter(line -> line.count gt 1)?map(line -> line.product)?join(", ")} <@money order.total()/></p>
  </@section>
</#list>
