<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\BuyerToken;

/** Keeps a signed cookie beside WordPress's own, so that flashgate knows a crowd's customers without asking the shop. */
final class Identity
{
    public const COOKIE = 'flashgate_buyer';
    private const RETURN_PARAMETER = 'flashgate_return';

    public function __construct(private readonly Settings $settings)
    {
    }

    public function attach(): void
    {
        add_action('set_logged_in_cookie', $this->signIn(...), 10, 4);
        add_action('clear_auth_cookie', self::signOut(...));
        add_action('init', $this->catchUp(...));
        add_action('template_redirect', self::returnToSale(...), 1); // before geolocation's redirect
        add_action('init', self::takeNoSignInInAdmin(...));
    }

    public static function signInUrl(string $return): string
    {
        return add_query_arg(self::RETURN_PARAMETER, rawurlencode($return), wc_get_page_permalink('myaccount'));
    }

    private function signIn(string $cookie, int|string $keptUntil, int|string $validUntil, int|string $user): void
    {
        self::send(BuyerToken::sign(Accounts::of((int) $user), (int) $validUntil, $this->settings->buyerSecret()), (int) $keptUntil);
    }

    private static function signOut(): void
    {
        self::send('', 1);
    }

    /** Covers a change of the account, a sign-in from before the plugin was installed, and a session that was ended from elsewhere. */
    private function catchUp(): void
    {
        $session = is_user_logged_in() ? wp_parse_auth_cookie('', 'logged_in') : false;
        $token = $session === false ? ''
            : BuyerToken::sign(Accounts::of(get_current_user_id()), (int) $session['expiration'], $this->settings->buyerSecret());
        if ($token !== ($_COOKIE[self::COOKIE] ?? '')) {
            self::send($token, $token === '' ? 1 : self::keptUntil((int) $session['expiration']));
        }
    }

    /** Only a session with "Remember me" lasts longer than the usual one, and only its cookies may outlive the browser. */
    private static function keptUntil(int $validUntil): int
    {
        $usual = (int) apply_filters('auth_cookie_expiration', 2 * DAY_IN_SECONDS, get_current_user_id(), false);
        return $validUntil > time() + $usual ? $validUntil : 0;
    }

    /**
     * flashgate's file cannot know the account page's address, so its link to sign in may lead to any page.
     * WooCommerce's sign-in and registration both lead back to the address of their form, which ends here.
     */
    private static function returnToSale(): void
    {
        if (!is_string($_GET[self::RETURN_PARAMETER] ?? null) || (!is_user_logged_in() && is_account_page())) {
            return;
        }
        $return = wp_validate_redirect(wp_unslash($_GET[self::RETURN_PARAMETER]), home_url('/'));
        $hasAccountPage = get_post_status(wc_get_page_id('myaccount')) === 'publish';
        nocache_headers();
        wp_safe_redirect(is_user_logged_in() ? $return : ($hasAccountPage ? self::signInUrl($return) : wp_login_url($return)));
        exit;
    }

    /** WooCommerce takes its sign-in form at any address. flashgate counts the tries at all but these, where the uploads go. */
    private static function takeNoSignInInAdmin(): void
    {
        // An address there that names no file is served by the shop's front, where is_admin() is false.
        $path = rawurldecode(explode('?', $_SERVER['REQUEST_URI'] ?? '', 2)[0]);
        if (is_admin() || preg_match('~[/\\\\]wp-admin(?![\w-])~i', $path) === 1) {
            remove_action('wp_loaded', ['WC_Form_Handler', 'process_login'], 20);
        }
    }

    /** @param int $keptUntil 0 keeps the cookie until the browser is closed. */
    private static function send(string $token, int $keptUntil): void
    {
        if (!headers_sent()) {
            setcookie(self::COOKIE, $token, [
                'expires' => $keptUntil, 'path' => '/', 'secure' => is_ssl(), 'httponly' => true, 'samesite' => 'Lax',
            ]);
        }
    }
}
