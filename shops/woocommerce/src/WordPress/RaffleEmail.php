<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Outcome;

// phpcs:disable PSR1.Methods.CamelCapsMethodName -- WooCommerce's names

/** One of the shop's own emails, with its look and its sender. The owner finds it under WooCommerce > Settings > Emails. */
abstract class RaffleEmail extends \WC_Email
{
    /** Null in the settings' preview. */
    protected ?Outcome $outcome = null;

    public function __construct()
    {
        $this->customer_email = true;
        $this->placeholders = ['{product}' => __('Product', 'flashgate')];
        parent::__construct();
    }

    /**
     * Does nothing if the owner has turned this email off, or if the customer is gone.
     *
     * @throws \RuntimeException
     */
    public function tell(Outcome $outcome, string $productName): void
    {
        $customer = get_userdata($outcome->customer);
        if (!$this->is_enabled() || !$customer instanceof \WP_User || !is_email($customer->user_email)) {
            return;
        }
        $switched = switch_to_user_locale($customer->ID);
        try {
            $this->init_settings(); // WooCommerce keeps a default subject once it has used it, in the language of that time
            [$this->outcome, $this->object, $this->recipient] = [$outcome, $customer, $customer->user_email];
            $this->placeholders['{product}'] = $productName;
            if (!$this->send($this->get_recipient(), $this->get_subject(), $this->get_content(), $this->get_headers(), [])) {
                throw new \RuntimeException('WordPress could not send it.');
            }
        } finally {
            if ($switched) {
                restore_previous_locale();
            }
        }
    }

    public function get_content_html(): string
    {
        ob_start();
        do_action('woocommerce_email_header', $this->get_heading(), $this);
        foreach ($this->paragraphs() as $paragraph) {
            printf('<p>%s</p>', esc_html($paragraph));
        }
        if ($this->payLink() !== null) {
            printf('<p><a class="link" href="%s">%s</a></p>', esc_url($this->payLink()), esc_html__('Pay now', 'flashgate'));
        }
        echo wp_kses_post(wpautop(wptexturize($this->get_additional_content())));
        do_action('woocommerce_email_footer', $this);
        return (string) ob_get_clean();
    }

    public function get_content_plain(): string
    {
        // WooCommerce takes "&…;" out of a plain email, and makes this one an ampersand again.
        $link = str_replace('&', '&amp;', $this->payLink() ?? '');
        return implode("\n\n", array_filter([$this->get_heading(), ...$this->paragraphs(), $link, $this->get_additional_content()]));
    }

    /** @return list<string> */
    abstract protected function paragraphs(): array;

    protected function payLink(): ?string
    {
        return null;
    }
}
